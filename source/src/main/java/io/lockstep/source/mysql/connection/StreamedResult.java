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

/** Reads a query's rows straight from the driver's packets: a JDBC result set costs more than decoding them. */
final class StreamedResult {
    private static final int NULL = 0xFB;
    private static final int PACKET_BYTES = 4 << 10;

    private StreamedResult() {}

    /** Gives each row as the bytes of its values. If anything throws, the connection is left in the middle of a result. */
    static void read(Connection connection, String sql, Consumer<byte[] @Nullable []> rows) throws SQLException {
        NativeSession session =
                (NativeSession) connection.unwrap(JdbcConnection.class).getSession();
        try {
            NativeProtocol protocol = session.getProtocol();
            int width = send(session, sql);
            NativePacketPayload packet = new NativePacketPayload(PACKET_BYTES);
            int descriptions = protocol.getServerSession().isEOFDeprecated() ? width : width + 1;
            for (int i = 0; i < descriptions; i++) {
                packet = next(protocol, packet);
            }
            for (packet = next(protocol, packet); !packet.isResultSetOKPacket(); packet = next(protocol, packet)) {
                rows.accept(values(payload(packet), width));
            }
        } catch (CJException e) {
            throw SQLExceptionsMapping.translateException(e);
        }
    }

    /** Returns the number of columns. */
    private static int send(NativeSession session, String sql) {
        NativePacketPayload query = new NativeMessageBuilder(
                        session.getServerSession().supportsQueryAttributes())
                .buildComQuery(new NativePacketPayload(PACKET_BYTES), session, sql, "UTF-8");
        int width = (int)
                payload(session.getProtocol().sendCommand(query, false, 0)).packed();
        ByteCursor.require(width > 0, "an answer that is no result");
        return width;
    }

    /** An error may take the place of any row. */
    private static NativePacketPayload next(NativeProtocol protocol, NativePacketPayload reused) {
        NativePacketPayload packet = protocol.readMessage(reused);
        protocol.checkErrorMessage(packet);
        return packet;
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
