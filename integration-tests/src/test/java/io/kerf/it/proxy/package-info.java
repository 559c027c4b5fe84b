/** The wire proxy, driven by real clients. */
package io.kerf.it.proxy;
