package io.kerf.plugin.traffic;

import io.kerf.api.error.ErrorCode;
import io.kerf.api.error.KerfException;
import io.kerf.api.route.Remote;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * An entry of {@code trafficStrategies}.
 *
 * @param balancer gives a position below the number of proxies that are up
 * @param fallsBack whether statements run locally while none is
 */
record Strategy(String name, Algorithm algorithm, List<Remote> proxies, IntUnaryOperator balancer, boolean fallsBack) {
    @Nullable
    Remote proxy() throws KerfException {
        List<Remote> up = proxies.stream().filter(Remote::isUp).toList();
        if (up.isEmpty() && !fallsBack) {
            throw new KerfException(
                    ErrorCode.SOURCE_UNAVAILABLE,
                    "The statement was not run: no proxy of the traffic strategy " + name + " is up. It has "
                            + proxies.stream().map(Remote::name).toList());
        }
        return up.isEmpty() ? null : up.get(balancer.applyAsInt(up.size()));
    }
}
