package io.lockstep.source.mysql;

import io.lockstep.model.source.Source;
import io.lockstep.source.SourceContractTest;
import io.lockstep.testkit.SourceServer;

class MySqlContractTest extends SourceContractTest {
    @Override
    protected SourceServer server() {
        return OnSharedMySql.SERVER;
    }

    @Override
    protected Source source(String... settings) {
        return OnSharedMySql.source((Object[]) settings);
    }

    @Override
    protected String sessionCountQuery() {
        return "SELECT COUNT(*) FROM information_schema.PROCESSLIST WHERE USER = '" + server().user() + "'";
    }

    @Override
    protected String wrongPasswordMessage() {
        return "Access denied";
    }
}
