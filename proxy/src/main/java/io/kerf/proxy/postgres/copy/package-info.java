/** The syntax of COPY, and its three formats. */
package io.kerf.proxy.postgres.copy;
