/** Describes and runs one statement through the kernel. */
package io.kerf.proxy.postgres.run;
