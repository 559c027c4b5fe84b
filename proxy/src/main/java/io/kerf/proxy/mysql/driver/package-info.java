/** Takes from the two JDBC drivers what the server has sent, where JDBC would change or lose it. */
package io.kerf.proxy.mysql.driver;
