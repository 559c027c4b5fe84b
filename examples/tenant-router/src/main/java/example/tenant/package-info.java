/** Keeps each tenant's rows on the data source that the rule gives it. */
@NullMarked
package example.tenant;

import org.jspecify.annotations.NullMarked;
