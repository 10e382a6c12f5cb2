package io.lockstep.source.mysql.value;

import io.lockstep.ddl.schema.MySqlColumn;
import java.util.Arrays;
import java.util.regex.Pattern;

/** MySQL stores a geometry as its reference system's id and then its WKB, of which only the WKB is replicated. */
final class Spatial {
    private static final int SRID_BYTES = 4;
    private static final Pattern TYPES =
            Pattern.compile("geometry|geom(etry)?collection|(multi)?(point|linestring|polygon)");

    private Spatial() {}

    static boolean is(MySqlColumn column) {
        return TYPES.matcher(column.dataType()).matches();
    }

    /** The old rows of an added NOT NULL column hold no bytes at all. */
    static byte[] wkb(byte[] stored) {
        return Arrays.copyOfRange(stored, Math.min(SRID_BYTES, stored.length), stored.length);
    }
}
