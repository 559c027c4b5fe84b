/** The DateStyles other than ISO. The sources print dates in the client's style, and these classes read them. */
package io.kerf.proxy.postgres.dates;
