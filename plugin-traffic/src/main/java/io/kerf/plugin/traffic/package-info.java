/** Sends chosen statements, or whole transactions, from an embedded driver to proxies. */
package io.kerf.plugin.traffic;
