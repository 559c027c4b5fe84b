package io.kerf.engine.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class CachesTest {
    @Test
    void holdsOnlyTheLatestValuesAndNoMoreThanItsCapacity() {
        Random random = new Random(7);
        BoundedCache<Integer, Integer> cache = new BoundedCache<>(100);
        Map<Integer, Integer> latest = new HashMap<>();
        for (int step = 1; step <= 20_000; step++) {
            int key = random.nextInt(40);
            int weight = 1 + random.nextInt(random.nextInt(20) == 0 ? 150 : 12);
            cache.get(random.nextInt(40));
            cache.put(key, weight, weight);
            latest.put(key, weight);
            if (step % 50 == 0) {
                Map<Integer, Integer> held = new HashMap<>();
                latest.keySet().forEach(each -> held.compute(each, (same, none) -> cache.get(same)));
                assertThat(latest).containsAllEntriesOf(held);
                assertThat(held.values().stream().mapToInt(each -> each).sum()).isLessThanOrEqualTo(100);
            }
        }
    }

    @Test
    void aBusyEntryOutlastsAFlood() {
        BoundedCache<Integer, String> cache = new BoundedCache<>(10);
        cache.put(-1, "busy", 1);
        for (int key = 0; key < 1000; key++) {
            cache.put(key, "once", 1);
            if (key % 5 == 0) {
                assertThat(cache.get(-1)).isEqualTo("busy");
            }
        }
        assertThat(cache.get(0)).isNull();
        assertThat(cache.get(999)).isEqualTo("once");
        cache.clear();
        assertThat(cache.get(-1)).isNull();
    }

    @Test
    void equalObjectsHaveAttachmentsOfTheirOwn() {
        Attachments<List<String>, String> attachments = new Attachments<>();
        List<String> one = new ArrayList<>();
        assertThat(attachments.attach(one, "first")).isEqualTo("first");
        assertThat(attachments.attach(one, "second")).isEqualTo("first");
        assertThat(attachments.get(new ArrayList<>())).isNull();
        assertThat(attachments.get(one)).isEqualTo("first");
    }

    @Test
    void anAttachmentGoesWithItsObject() {
        Attachments<Object, Object> attachments = new Attachments<>();
        WeakReference<Object> value = new WeakReference<>(attachments.attach(new Object(), new Object()));
        for (int round = 0; round < 100 && !value.refersTo(null); round++) {
            System.gc();
            attachments.attach(new Object(), "another");
        }
        assertThat(value.get()).isNull();
    }
}
