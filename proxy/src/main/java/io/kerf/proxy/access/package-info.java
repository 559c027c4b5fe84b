/** The logical databases of a proxy, and who may use them. */
package io.kerf.proxy.access;
