package io.lockstep.source.mysql.connection;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.mysql.cj.NativeSession;
import com.mysql.cj.exceptions.CJException;
import com.mysql.cj.jdbc.JdbcConnection;
import com.mysql.cj.jdbc.exceptions.SQLExceptionsMapping;
import com.mysql.cj.protocol.a.NativePacketPayload;
import com.mysql.cj.protocol.a.NativeProtocol;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.sql.Connection;
import java.sql.SQLException;

/** Turns a JDBC connection to MariaDB into a replication connection. */
public final class BinlogRequest {
    private static final int COM_BINLOG_DUMP = 0x12;
    private static final int BUFFER_BYTES = 64 << 10;

    private BinlogRequest() {}

    /** Returns the connection's input, which stands at the header of the first event. */
    public static InputStream send(Connection connection, long serverId, String file, long offset)
            throws SQLException, IOException {
        NativeProtocol protocol =
                ((NativeSession) connection.unwrap(JdbcConnection.class).getSession()).getProtocol();
        byte[] name = file.getBytes(UTF_8);
        ByteBuffer request = ByteBuffer.allocate(11 + name.length).order(ByteOrder.LITTLE_ENDIAN);
        request.put((byte) COM_BINLOG_DUMP)
                .putInt((int) offset)
                .putShort((short) 0)
                .putInt((int) serverId)
                .put(name);
        NativePacketPayload packet = new NativePacketPayload(request.array());
        packet.setPosition(request.capacity());
        try {
            protocol.sendCommand(packet, true, 0);
        } catch (CJException e) {
            throw SQLExceptionsMapping.translateException(e);
        }
        InputStream input =
                new BufferedInputStream(protocol.getSocketConnection().getMysqlInput(), BUFFER_BYTES);
        new PacketStream(input, 0).next();
        return input;
    }
}
