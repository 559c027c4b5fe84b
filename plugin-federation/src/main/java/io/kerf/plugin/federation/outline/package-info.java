/** What a query's text and tables tell, however it is divided: its selects, joins, names, types and pages. */
package io.kerf.plugin.federation.outline;
