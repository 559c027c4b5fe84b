/** Tags each statement with a comment, which shows in the databases' own logs. */
@NullMarked
package example.tag;

import org.jspecify.annotations.NullMarked;
