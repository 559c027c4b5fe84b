package io.kerf.benchmark;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;

/**
 * A whole application: it connects, reads one row, and prints it after the CPU that its process has used. Takes the URL,
 * the query, and the query's two parameters.
 */
public final class FirstRow {
    private FirstRow() {}

    public static void main(String[] args) throws SQLException {
        Connection connection = DriverManager.getConnection(args[0], Options.USER, Options.password());
        PreparedStatement select = connection.prepareStatement(args[1]);
        select.setLong(1, Long.parseLong(args[2]));
        select.setLong(2, Long.parseLong(args[3]));
        ResultSet rows = select.executeQuery();
        rows.next();
        String remark = rows.getString(3);
        System.out.println(
                ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos());
        System.out.println(remark);
        Runtime.getRuntime().halt(0);
    }
}
