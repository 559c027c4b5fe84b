/** The proxy's MySQL protocol. */
package io.kerf.it.proxy.mysql;
