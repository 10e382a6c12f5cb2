package io.lockstep.source.postgres;

import io.lockstep.model.source.Source;
import io.lockstep.source.SourceContractTest;
import io.lockstep.testkit.SourceServer;

class PostgresContractTest extends SourceContractTest {
    @Override
    protected SourceServer server() {
        return OnSharedPostgres.SERVER;
    }

    @Override
    protected Source source(String... settings) {
        return OnSharedPostgres.source(settings);
    }

    @Override
    protected String sessionCountQuery() {
        return "SELECT count(*) FROM pg_stat_activity WHERE datname = 'app' AND pid <> pg_backend_pid()"
                + " AND backend_type <> 'autovacuum worker'";
    }

    @Override
    protected String wrongPasswordMessage() {
        return "password authentication failed";
    }
}
