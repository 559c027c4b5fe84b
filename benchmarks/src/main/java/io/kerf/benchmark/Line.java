package io.kerf.benchmark;

import java.math.BigDecimal;
import java.util.Locale;

/** One row of the table: the three subjects' figures as text, and the result that the target judges. */
record Line(String group, String name, String byHand, String kerf, String peer, double result, Target target) {
    record Target(String text, double bound, boolean upper) {
        static Target share(int denominator) {
            return new Target("≤ 1/" + denominator, 1.0 / denominator, true);
        }

        static Target atMost(double bound) {
            return new Target("≤ " + plain(bound), bound, true);
        }

        static Target atLeast(double bound) {
            return new Target("≥ " + plain(bound), bound, false);
        }

        private static String plain(double bound) {
            return BigDecimal.valueOf(bound).stripTrailingZeros().toPlainString();
        }
    }

    boolean holds() {
        return target.upper() ? result <= target.bound() : result >= target.bound();
    }

    /** In the form that its target has. */
    String resultText() {
        if (target.text().contains("/") && result < 0.5) {
            return result < 0.001 ? "< 1/1000" : String.format(Locale.ROOT, "1/%.1f", 1 / result);
        }
        return target.bound() >= 100 ? count(result) : String.format(Locale.ROOT, "%.2f", result);
    }

    static String time(double nanos) {
        double size = Math.abs(nanos);
        double scaled = nanos / (size < 1e6 ? 1e3 : size < 1e9 ? 1e6 : 1e9);
        int decimals = Math.abs(scaled) < 10 ? 2 : Math.abs(scaled) < 100 ? 1 : 0;
        return String.format(
                Locale.ROOT, "%." + decimals + "f %s", scaled, size < 1e6 ? "µs" : size < 1e9 ? "ms" : "s");
    }

    static String count(double count) {
        return String.format(Locale.ROOT, "%,.0f", count);
    }

    static String plus(String figure) {
        return figure.startsWith("-") ? figure : "+" + figure;
    }

    String store() {
        return String.join(
                "\t",
                group,
                name,
                byHand,
                kerf,
                peer,
                "" + result,
                target.text(),
                "" + target.bound(),
                "" + target.upper());
    }

    static Line restore(String stored) {
        String[] cells = stored.split("\t", -1);
        Target target = new Target(cells[6], Double.parseDouble(cells[7]), Boolean.parseBoolean(cells[8]));
        return new Line(cells[0], cells[1], cells[2], cells[3], cells[4], Double.parseDouble(cells[5]), target);
    }
}
