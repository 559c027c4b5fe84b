/** A sharding algorithm for plugin-sharding: the CRC-32 of a key's text chooses the shard. */
@NullMarked
package example.crc;

import org.jspecify.annotations.NullMarked;
