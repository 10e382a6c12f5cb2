CREATE DATABASE lockstep;

CREATE TABLE lockstep.state (pipeline String, key String, value String, saved_at DateTime('UTC'), version UInt64, erased UInt8)
ENGINE = ReplacingMergeTree(version, erased) ORDER BY (pipeline, key);

INSERT INTO lockstep.state VALUES
('p', 'note/of an earlier epoch', 'gone', 1800000000, 1099511627790, 0),
('p', 'note/erased', '', 1800000000, 2199023255554, 1),
('p', 'format', '1', 1800000000, 2199023255553, 0),
('p', 'running', 'true', 1800000000, 2199023255553, 0),
('p', 'paused', 'true', 1800000000, 2199023255554, 0),
('p', 'ceiling', '9223372036854775806', 1800000000, 2199023255554, 0),
('p', 'checkpoint', '{"position":{"fields":{"gtids":"a:1-5"}},"jump":{"owesAll":true}}', 1800000000, 2199023255554, 0),
('p', 'journal', '[{"sql":"ALTER 1","done":""},{"sql":"EXCHANGE 2","done":"SELECT 1"},{"sql":"DROP 3","done":""}]', 1800000000, 2199023255554, 0),
('p', 'journal.done', '1', 1800000000, 2199023255555, 0),
('p', 'note/it\'s\ta/key', 'é\n\\N', 1800000000, 2199023255554, 0),
('p', 'table/`app`.`or\\`ders`', '{
  "shape":{"id":{"namespace":"app","name":"or`ders"},
    "columns":[
      {"name":"id","type":{"is":"Int","bits":64,"signed":false},"nullable":false},
      {"name":"paid","type":{"is":"Bool"},"nullable":true},
      {"name":"weight","type":{"is":"Real","bits":32},"nullable":true},
      {"name":"total","type":{"is":"Decimal","precision":12,"scale":2},"nullable":false},
      {"name":"note","type":{"is":"Text"},"nullable":true},
      {"name":"state","type":{"is":"Label"},"nullable":false},
      {"name":"scan","type":{"is":"Bytes"},"nullable":true},
      {"name":"due","type":{"is":"Date","endless":true},"nullable":true},
      {"name":"at","type":{"is":"Timestamp","precision":3,"instant":true},"nullable":false},
      {"name":"tags","type":{"is":"Array","element":{"is":"Uuid"}},"nullable":false}],
    "key":["id"],
    "foreignKeys":[{"columns":["note"],"parent":{"namespace":"app","name":"notes"},"parentColumns":["text"],
      "onDelete":true,"onUpdate":false,"exact":true}]},
  "replica":{"namespace":"replica","name":"orders"},
  "shadow":{"namespace":"lockstep","name":"shadow_1"},
  "seen":{"uuid":"uuid-1","types":{"id":"UInt64"},"binary":"HEX"},
  "readAhead":true,
  "debts":[
    {"reason":"first copy","scope":{"is":"Whole"},"progress":{"sweep":10,"version":11,"cursor":["42"],"rows":42}},
    {"reason":"resync","scope":{"is":"Where","condition":"id > 5"},"progress":null},
    {"reason":"cascade","scope":{"is":"Matching","columns":["note"],"values":[[null],["ÿ\\u0000"]]},"progress":null}],
  "verification":{"epochMillis":1800000000000,"rows":100,"differences":2,"undecided":1}}', 1800000000, 2199023255554, 0)
