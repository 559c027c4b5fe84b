/** How much of a query's results to fetch at once, and on how many threads, by its earlier runs. It knows no client. */
package io.kerf.engine.execute.fetch;
