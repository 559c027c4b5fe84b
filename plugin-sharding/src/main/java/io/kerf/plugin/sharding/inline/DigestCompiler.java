package io.kerf.plugin.sharding.inline;

import io.kerf.plugin.sharding.inline.Term.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongBinaryOperator;
import org.jspecify.annotations.Nullable;

/** Compiles the largest parts of a template that are plain integer arithmetic. It must agree with {@link Evaluator}. */
final class DigestCompiler {
    private static final Set<String> OPERATORS = Set.of("+", "-", "*", "&", "|", "^", "<<", ">>", ">>>", "min", "max");
    private static final Digest ITSELF = x -> x;
    private static final Set<String> DIVISIONS = Set.of("%", "intdiv", "floorMod", "floorDiv");

    private final Digest.Input input;
    private final List<Digest> parts = new ArrayList<>();

    /** @param wide whether Groovy would have a Long here, rather than an Integer */
    private record Code(Digest digest, boolean wide) {}

    DigestCompiler(Digest.Input input) {
        this.input = input;
    }

    Optional<Digest> compile(Term template) {
        if (!collect(template) || parts.size() > 3) {
            return Optional.empty();
        }
        return Optional.of(parts.size() == 1 ? parts.get(0) : pack(parts.toArray(Digest[]::new)));
    }

    private static Digest pack(Digest[] parts) {
        int bits = (Long.SIZE - 1) / parts.length;
        return input -> {
            long packed = 0;
            for (Digest part : parts) {
                long value = part.of(input);
                if (value >>> bits != 0) {
                    return Digest.NONE;
                }
                packed = packed << bits | value;
            }
            return packed;
        };
    }

    /** False if the variable is used in another way too. */
    private boolean collect(Term term) {
        if (!term.contains(part -> part.kind() == Kind.VARIABLE)) {
            return true;
        }
        Code code = code(term);
        if (code != null) {
            parts.add(code.digest());
            return true;
        }
        return term.kind() != Kind.VARIABLE && term.operands().stream().allMatch(this::collect);
    }

    private @Nullable Code code(Term term) {
        if (term.kind() == Kind.CONSTANT && (term.value() instanceof Integer || term.value() instanceof Long)) {
            long constant = ((Number) term.value()).longValue();
            return new Code(x -> constant, term.value() instanceof Long);
        }
        if (term.kind() == Kind.VARIABLE) {
            return input == Digest.Input.HASHED ? null : new Code(ITSELF, input == Digest.Input.LONG);
        }
        if (input == Digest.Input.HASHED
                && term.is(Kind.METHOD, "hashCode")
                && term.operand(0).kind() == Kind.VARIABLE) {
            return new Code(ITSELF, false);
        }
        if (term.kind() != Kind.OPERATOR && term.kind() != Kind.METHOD && term.kind() != Kind.FUNCTION) {
            return null;
        }
        String name = term.value().equals("mod") ? "%" : term.value().toString().replace("Math.", "");
        Code first = code(term.operand(0));
        if (first == null || term.operands().size() > 2) {
            return null;
        }
        return term.operands().size() == 1 ? unary(name, first) : binary(name, first, term.operand(1));
    }

    private static @Nullable Code unary(String name, Code operand) {
        Digest inner = operand.digest();
        return switch (name) {
            case "-" -> typed(x -> -inner.of(x), operand.wide());
            case "~" -> typed(x -> ~inner.of(x), operand.wide());
            case "abs" -> typed(x -> Math.abs(inner.of(x)), operand.wide());
            case "hashCode" -> operand.wide() ? typed(x -> Long.hashCode(inner.of(x)), false) : operand;
            case "toInteger", "intValue" -> typed(inner, false);
            case "toLong", "longValue" -> typed(inner, true);
            default -> null;
        };
    }

    private @Nullable Code binary(String name, Code left, Term rightTerm) {
        Code right = code(rightTerm);
        // A division must not fail, for the evaluator may never reach it.
        boolean safeDivision = right != null
                && DIVISIONS.contains(name)
                && rightTerm.kind() == Kind.CONSTANT
                && right.digest().of(0) != 0;
        if (right == null || !(safeDivision || OPERATORS.contains(name))) {
            return null;
        }
        boolean wide = left.wide() || (right.wide() && !name.startsWith("<<") && !name.startsWith(">>"));
        Digest first = left.digest();
        Digest second = right.digest();
        if (name.equals("%")) {
            long modulus = second.of(0);
            // The usual expression, in one call.
            return new Code(first.equals(ITSELF) ? x -> x % modulus : x -> first.of(x) % modulus, wide);
        }
        LongBinaryOperator operator = Arithmetic.whole(name, wide);
        return typed(x -> operator.applyAsLong(first.of(x), second.of(x)), wide);
    }

    private static Code typed(Digest digest, boolean wide) {
        return new Code(wide ? digest : x -> (int) digest.of(x), wide);
    }
}
