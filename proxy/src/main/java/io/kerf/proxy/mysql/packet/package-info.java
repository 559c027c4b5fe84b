/** The MySQL protocol's packets and values, as bytes. */
package io.kerf.proxy.mysql.packet;
