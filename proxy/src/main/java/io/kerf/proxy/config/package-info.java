/** Reads what the configuration says of the proxy: its users and its limits. */
package io.kerf.proxy.config;
