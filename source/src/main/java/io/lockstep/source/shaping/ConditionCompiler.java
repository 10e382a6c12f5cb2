package io.lockstep.source.shaping;

import io.lockstep.config.shaping.Condition;
import io.lockstep.model.Column;
import io.lockstep.model.ColumnType;
import io.lockstep.model.Row;
import io.lockstep.model.TableSchema;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntPredicate;
import java.util.regex.Pattern;

/**
 * Turns a condition into a test of a row. It knows AND, OR and NOT over tests of a column against constants, which both
 * sources parse alike. Any other condition is undecided for every row.
 */
final class ConditionCompiler {
    private static final Map<String, IntPredicate> COMPARISONS = Map.of(
            "=", order -> order == 0,
            "<>", order -> order != 0,
            "!=", order -> order != 0,
            "<", order -> order < 0,
            "<=", order -> order <= 0,
            ">", order -> order > 0,
            ">=", order -> order >= 0);

    /** A longer number, or one with an exponent, may be read as a float. */
    private static final Pattern EXACT_NUMBER = Pattern.compile("\\d{1,30}(\\.\\d{1,30})?");

    private final Condition condition;
    private final TableSchema table;
    private final Map<String, String> columns;
    private final boolean zeroDates;
    private int at;
    private boolean partial;

    /**
     * @param columns the column that each of the condition's names stands for
     * @param zeroDates whether a null date may be MySQL's zero date
     */
    ConditionCompiler(Condition condition, TableSchema table, Map<String, String> columns, boolean zeroDates) {
        this.zeroDates = zeroDates;
        this.condition = condition;
        this.table = table;
        this.columns = columns;
    }

    Function<Row, Truth> compile() {
        try {
            Function<Row, Truth> test = disjunction();
            require(at == condition.terms().size());
            return test;
        } catch (Unsupported other) {
            partial = true;
            return Operand.UNDECIDED;
        }
    }

    /** Once it is compiled: whether a part of it is undecided even for ordinary values. */
    boolean partial() {
        return partial;
    }

    private Function<Row, Truth> disjunction() {
        List<Function<Row, Truth>> parts = new ArrayList<>();
        do {
            parts.add(conjunction());
        } while (take("or"));
        return any(parts);
    }

    private Function<Row, Truth> conjunction() {
        List<Function<Row, Truth>> negated = new ArrayList<>();
        do {
            negated.add(not(negation()));
        } while (take("and"));
        return not(any(negated));
    }

    private Function<Row, Truth> negation() {
        if (take("not")) {
            return not(negation());
        } else if (take("(")) {
            Function<Row, Truth> inner = disjunction();
            require(take(")"));
            return inner;
        }
        return predicate(operand());
    }

    private Function<Row, Truth> predicate(Operand operand) {
        for (Map.Entry<String, IntPredicate> comparison : COMPARISONS.entrySet()) {
            if (take(comparison.getKey())) {
                return noted(operand.compare(literal(), comparison.getValue()).orElse(Operand.UNDECIDED));
            }
        }
        boolean is = take("is");
        boolean negated = take("not");
        Function<Row, Truth> test;
        if (is) {
            test = take("null") ? noted(operand.isNull()) : truthTest(operand);
        } else if (take("in")) {
            test = list(operand);
        } else if (take("between")) {
            Function<Row, Truth> below = compare(operand, order -> order < 0);
            require(take("and"));
            test = not(any(List.of(below, compare(operand, order -> order > 0))));
        } else if (take("like")) {
            test = noted(literal() instanceof String pattern ? operand.like(pattern) : Operand.UNDECIDED);
        } else {
            require(!negated);
            test = noted(operand.isTrue());
        }
        return negated ? not(test) : test;
    }

    private Function<Row, Truth> truthTest(Operand operand) {
        Truth wanted = Truth.of(take("true"));
        require(wanted == Truth.TRUE || take("false"));
        return noted(operand.isTrue()).andThen(truth -> truth == Truth.UNDECIDED ? truth : Truth.of(truth == wanted));
    }

    private Function<Row, Truth> list(Operand operand) {
        List<Function<Row, Truth>> items = new ArrayList<>();
        require(take("("));
        do {
            items.add(compare(operand, order -> order == 0));
        } while (take(","));
        require(take(")"));
        return any(items);
    }

    /** One constant of another type changes how MySQL compares all of a list or a range. */
    private Function<Row, Truth> compare(Operand operand, IntPredicate wanted) {
        return noted(operand.compare(literal(), wanted).orElseThrow(Unsupported::new));
    }

    private Operand operand() {
        boolean call = take("mod");
        require(!call || take("("));
        require(at < condition.terms().size());
        String name = condition.nameAt(at++).map(columns::get).orElseThrow(Unsupported::new);
        Column column = table.column(name).orElseThrow();
        long modulus = 0;
        if (call ? take(",") : take("%")) {
            String digits = next().text();
            require(digits.matches("[1-9]\\d{0,17}") && column.type() instanceof ColumnType.Int);
            modulus = Long.parseLong(digits);
        }
        require(!call || take(")"));
        return new Operand(table.names().indexOf(name), column, modulus, zeroDates);
    }

    private Object literal() {
        if (take("true") || take("false")) {
            return condition.is(at - 1, "true");
        }
        String sign = take("-") ? "-" : "";
        Condition.Term term = next();
        if (term.kind() == Condition.Kind.TEXT && sign.isEmpty() && !term.text().contains("\\")) {
            return term.content();
        }
        require(EXACT_NUMBER.matcher(term.text()).matches());
        return new BigDecimal(sign + term.text());
    }

    private Function<Row, Truth> noted(Function<Row, Truth> test) {
        partial |= test.equals(Operand.UNDECIDED);
        return test;
    }

    private static Function<Row, Truth> not(Function<Row, Truth> test) {
        return row -> test.apply(row).not();
    }

    private static Function<Row, Truth> any(List<Function<Row, Truth>> tests) {
        return tests.size() == 1
                ? tests.get(0)
                : row -> {
                    Truth truth = Truth.FALSE;
                    for (int i = 0; i < tests.size() && truth != Truth.TRUE; i++) {
                        truth = truth.or(tests.get(i).apply(row));
                    }
                    return truth;
                };
    }

    private Condition.Term next() {
        require(at < condition.terms().size());
        return condition.terms().get(at++);
    }

    private boolean take(String text) {
        boolean found = condition.is(at, text);
        at += found ? 1 : 0;
        return found;
    }

    private static void require(boolean supported) {
        if (!supported) {
            throw new Unsupported();
        }
    }

    private static final class Unsupported extends RuntimeException {}
}
