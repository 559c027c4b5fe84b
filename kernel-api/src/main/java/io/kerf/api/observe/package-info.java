/** What a plugin may read of a running Kerf, for metrics and health checks. */
package io.kerf.api.observe;
