/** The MySQL protocol: logging in, and the commands of a client. */
package io.kerf.proxy.mysql;
