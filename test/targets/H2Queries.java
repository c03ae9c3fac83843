import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

/** Runs ROUNDS of joins, sorts and updates on an H2 database in memory, and prints a checksum. */
public class H2Queries {
    private static final String[] QUERIES = {
        "select c.region, sum(o.amount) from orders o join customers c on c.id = o.customer"
            + " where o.id > %d group by c.region order by 2",
        "select customer, count(*) from orders where note like '%%%d%%' group by customer having count(*) > 1",
        "select id, amount from orders where customer = %d or amount < 40 order by note desc limit 50",
        "select id, (select max(amount) from orders o where o.customer = c.id) from customers c where id < %d",
    };

    static long round(Statement sql, int round) throws SQLException {
        long checksum = sql.executeUpdate("update orders set amount = amount + 1 where customer = " + round % 500);
        for (String query : QUERIES) {
            try (ResultSet rows = sql.executeQuery(String.format(query, round % 97))) {
                while (rows.next()) checksum += rows.getLong(2);
            }
        }
        return checksum;
    }

    static Statement fill() throws SQLException, ClassNotFoundException {
        Class.forName("org.h2.Driver");
        Statement sql = DriverManager.getConnection("jdbc:h2:mem:").createStatement();
        sql.execute("create table customers(id int primary key, region varchar)"
                + " as select x, 'region ' || mod(x, 13) from system_range(0, 499)");
        sql.execute("create table orders(id int primary key, customer int, amount int, note varchar)"
                + " as select x, mod(x * 7, 500), mod(x * 31, 1000), 'order ' || x from system_range(1, 5000)");
        sql.execute("create index by_customer on orders(customer)");
        return sql;
    }

    public static void main(String[] args) throws SQLException, ClassNotFoundException {
        Statement sql = fill();
        System.out.println("ready");
        long checksum = 0;
        for (int round = 0, rounds = Integer.parseInt(args[0]); round < rounds; round++) checksum += round(sql, round);
        System.out.println("checksum " + checksum);
    }
}
