/** Starts and stops a proxy. */
package io.kerf.proxy;
