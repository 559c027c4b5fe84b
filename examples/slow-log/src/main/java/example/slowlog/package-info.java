/** Logs slow statements as JSON, with a library of its own. */
@NullMarked
package example.slowlog;

import org.jspecify.annotations.NullMarked;
