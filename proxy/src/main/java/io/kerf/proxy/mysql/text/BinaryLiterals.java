package io.kerf.proxy.mysql.text;

import io.kerf.engine.lex.Scanner;
import io.kerf.engine.lex.Syntax;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;

/**
 * A statement whose strings hold bytes that JDBC cannot send as text, as a dump's BLOBs do. They are written in hexadecimal.
 *
 * @param parameters those that became question marks instead
 */
public record BinaryLiterals(String sql, List<byte[]> parameters) {
    /** From this length on, a statement in hexadecimal might outgrow the server's max_allowed_packet. */
    private static final int LONG_STATEMENT = 2 << 20;

    private static final int LONG_VALUE = 64;

    /** Long values are bound if the statement may take parameters, and has none of its own. */
    public static BinaryLiterals of(String sql, ClientCharset charset, Syntax syntax, boolean mayBind)
            throws SQLException {
        StringBuilder out = new StringBuilder();
        List<byte[]> parameters = new ArrayList<>();
        int copied = 0;
        for (Scanner token = new Scanner(sql, syntax); !token.atEnd(); token.next()) {
            boolean introduced = token.isLiteral() && sql.charAt(token.start()) == '_';
            boolean differs = ClientCharset.hasBytes(sql, token.start(), token.end())
                    || (introduced && !charset.isUtf8() && token.text().chars().anyMatch(c -> c >= 0x80));
            if (!differs) {
                continue;
            }
            String value = token.string();
            if (value == null && token.name() != null) {
                throw new SQLException("Invalid " + charset.sqlName() + " character string in a name", "HY000", 1300);
            }
            if (value != null) {
                byte[] bytes = charset.encode(value);
                String introducer = introduced
                        ? sql.substring(token.start(), wordEnd(sql, token.start()))
                        : charset.isUtf8() || charset.text(bytes) == null ? "_binary" : "_" + charset.sqlName();
                appendText(out, sql, copied, token.start());
                copied = token.end();
                if (mayBind
                        && sql.length() >= LONG_STATEMENT
                        && bytes.length >= LONG_VALUE
                        && introducer.equalsIgnoreCase("_binary")) {
                    parameters.add(bytes);
                    out.append(" ? ");
                } else {
                    out.append(' ').append(introducer).append(" X'");
                    out.append(HexFormat.of().formatHex(bytes)).append('\'');
                }
            }
        }
        appendText(out, sql, copied, sql.length());
        return new BinaryLiterals(out.toString(), parameters);
    }

    private static int wordEnd(String sql, int start) {
        int end = start + 1;
        while (Character.isLetterOrDigit(sql.charAt(end))) {
            end++;
        }
        return end;
    }

    /** Here such bytes are in a comment, or in what the server will reject anyway. */
    private static void appendText(StringBuilder out, String sql, int start, int end) {
        for (int i = start; i < end; i++) {
            out.append(ClientCharset.isByte(sql, i) ? '\uFFFD' : sql.charAt(i));
        }
    }
}
