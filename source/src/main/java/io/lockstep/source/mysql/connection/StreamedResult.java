package io.lockstep.source.mysql.connection;

import com.mysql.cj.NativeSession;
import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.exceptions.SQLExceptionsMapping;
import com.mysql.cj.protocol.a.NativeMessageBuilder;
import com.mysql.cj.protocol.a.NativePacketPayload;
import com.mysql.cj.protocol.a.NativeProtocol;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A query's rows, straight from the driver's packets: its result set costs more than decoding and encoding them. */
final class StreamedResult {
    private static final int NULL = 0xFB;
    private static final int PACKET_BYTES = 4 << 10;

    private final NativeSession session;
    private final NativeProtocol protocol;
    private NativePacketPayload packet = new NativePacketPayload(PACKET_BYTES);

    private StreamedResult(NativeSession session) {
        this.session = session;
        this.protocol = session.getProtocol();
    }

    /** Gives each row as the bytes of its values. If anything throws, the connection is left in the middle of a result. */
    static void read(Connection connection, String sql, Consumer<byte[] @Nullable []> rows) throws SQLException {
        try {
            new StreamedResult((NativeSession)
                            connection.unwrap(JdbcConnection.class).getSession())
                    .read(sql, rows);
        } catch (CJException e) {
            throw SQLExceptionsMapping.translateException(e);
        }
    }

    private void read(String sql, Consumer<byte[] @Nullable []> rows) {
        int width = send(sql);
        int descriptions = protocol.getServerSession().isEOFDeprecated() ? width : width + 1;
        for (int i = 0; i < descriptions; i++) {
            next();
        }
        for (next(); !packet.isResultSetOKPacket(); next()) {
            rows.accept(values(payload(packet), width));
        }
    }

    /** Gives the number of columns. */
    private int send(String sql) {
        NativePacketPayload query = new NativeMessageBuilder(
                        protocol.getServerSession().supportsQueryAttributes())
                .buildComQuery(new NativePacketPayload(PACKET_BYTES), session, sql, "UTF-8");
        int width = (int) payload(protocol.sendCommand(query, false, 0)).packed();
        ByteCursor.require(width > 0, "an answer that is no result");
        return width;
    }

    /** An error may take the place of any row. */
    private void next() {
        packet = protocol.readMessage(packet);
        protocol.checkErrorMessage(packet);
    }

    private static ByteCursor payload(NativePacketPayload packet) {
        return new ByteCursor(packet.getByteBuffer(), 0, packet.getPayloadLength());
    }

    private static byte[] @Nullable [] values(ByteCursor row, int width) {
        byte[] @Nullable [] values = new byte[width][];
        for (int i = 0; i < width; i++) {
            values[i] = row.skipIf(NULL) ? null : row.take(row.packed());
        }
        ByteCursor.require(row.remaining() == 0, "a row with bytes after its last value");
        return values;
    }
}
