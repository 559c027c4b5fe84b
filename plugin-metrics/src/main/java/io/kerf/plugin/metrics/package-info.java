/** The top-level key {@code metrics}: meters on Micrometer, a Prometheus endpoint and a health check. */
package io.kerf.plugin.metrics;
