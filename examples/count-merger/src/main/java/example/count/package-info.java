/** Answers SELECT COUNT(...) over several shards by adding up their counts. */
@NullMarked
package example.count;

import org.jspecify.annotations.NullMarked;
