package example.crc;

import io.kerf.plugin.sharding.spi.ShardingAlgorithm;
import io.kerf.plugin.sharding.spi.ShardingKey;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.zip.CRC32;

public final class CrcAlgorithm implements ShardingAlgorithm {
    @Override
    public String type() {
        return "CRC32";
    }

    @Override
    public String shard(List<String> targets, ShardingKey key) {
        CRC32 sum = new CRC32();
        sum.update(key.value().toString().getBytes(StandardCharsets.UTF_8));
        return targets.get((int) (sum.getValue() % targets.size()));
    }
}
