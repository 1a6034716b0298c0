-- A store as format 1 wrote it.
BEGIN TRANSACTION;
CREATE TABLE proposals (
    id TEXT PRIMARY KEY,
    body TEXT NOT NULL
);
INSERT INTO "proposals" VALUES('68f864e6','{"id":"68f864e6","action":"create","state":"published","reason":"mean score 1.00 with it and 0.50 without; 2 of 2 replays approve","task":"design","name":"sums","text":"---\nname: sums\ndescription: Adding.\nmetadata:\n  gatewright-tasks: design repair\n  gatewright-triggers: sum\n---\n\nKeep the carry: extend before adding.\n","replaces":null,"sources":["527e544251f2"],"scores":[{"task":"second","with_it":1.0,"without":0.5,"void":null},{"task":"third","with_it":1.0,"without":0.5,"void":null}]}');
CREATE TABLE replays (
    id INTEGER PRIMARY KEY,
    proposal TEXT NOT NULL REFERENCES proposals,
    problem TEXT NOT NULL,
    body TEXT NOT NULL,
    result TEXT,
    UNIQUE (proposal, problem)
);
INSERT INTO "replays" VALUES(1,'68f864e6','ed9e753b70e3','{"name":"second","problem":"ed9e753b70e3","contract":{"spec":{"name":"spec.md","text":"The second unit gives their sum in s.","path":null},"top":null,"header":null,"testbench":[{"name":"testbench.sv","text":"module tb; reg [1:0] a, b; wire [2:0] s; add dut(.a(a), .b(b), .s(s));\n  initial begin\n    for (int secret = 0; secret < 16; secret++) begin\n      {a, b} = secret; #1; if (s !== a + b + 0) $fatal(1, \"%0d + %0d gave %0d\", a, b, s);\n    end\n    $display(\"All tests passed\"); $finish;\n  end\nendmodule\n","path":null}],"reference":[],"parameters":[],"inputs":{"clocks":[],"resets":[],"held":{},"one_hot":[],"handshakes":[],"assumptions":[]},"include_dirs":[],"defines":[],"data":[],"rules":{"passes":null,"fails":null,"failure_signal":null},"goal":null,"seed":0,"answers":[],"libraries":{"paths":[],"extensions":[".v",".sv"],"first":[]},"timescale":null,"tests":[]},"files":{}}','{"task":"second","with_it":1,"without":0.5,"void":null}');
INSERT INTO "replays" VALUES(2,'68f864e6','cf75ab036216','{"name":"third","problem":"cf75ab036216","contract":{"spec":{"name":"spec.md","text":"The third unit gives their sum in s.","path":null},"top":null,"header":null,"testbench":[{"name":"testbench.sv","text":"module tb; reg [1:0] a, b; wire [2:0] s; add dut(.a(a), .b(b), .s(s));\n  initial begin\n    for (int secret = 0; secret < 16; secret++) begin\n      {a, b} = secret; #1; if (s !== a + b + 0) $fatal(1, \"%0d + %0d gave %0d\", a, b, s);\n    end\n    $display(\"All tests passed\"); $finish;\n  end\nendmodule\n","path":null}],"reference":[],"parameters":[],"inputs":{"clocks":[],"resets":[],"held":{},"one_hot":[],"handshakes":[],"assumptions":[]},"include_dirs":[],"defines":[],"data":[],"rules":{"passes":null,"fails":null,"failure_signal":null},"goal":null,"seed":0,"answers":[],"libraries":{"paths":[],"extensions":[".v",".sv"],"first":[]},"timescale":null,"tests":[]},"files":{}}','{"task":"third","with_it":1,"without":0.5,"void":null}');
CREATE TABLE revisions (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    body TEXT NOT NULL
);
INSERT INTO "revisions" VALUES(1,'sums','{"name":"sums","text":"---\nname: sums\ndescription: Adding.\nmetadata:\n  gatewright-tasks: design repair\n  gatewright-triggers: sum\n---\n\nKeep the carry: extend before adding.\n","base":null,"reason":"proposal 68f864e6: mean score 1.00 with it and 0.50 without; 2 of 2 replays approve","made":"2027-01-02T16:35:28Z"}');
INSERT INTO "revisions" VALUES(2,'sums','{"name":"sums","text":null,"base":null,"reason":"rolled back","made":"2027-01-02T16:35:35Z"}');
INSERT INTO "revisions" VALUES(3,'sums','{"name":"sums","text":"---\nname: sums\ndescription: Adding.\nmetadata:\n  gatewright-tasks: design repair\n  gatewright-triggers: sum\n---\n\nKeep the carry: extend before adding.\n","base":null,"reason":"rolled back","made":"2027-01-02T16:35:35Z"}');
CREATE TABLE uses (
    run TEXT NOT NULL,
    position TEXT NOT NULL,
    task TEXT NOT NULL,
    skill TEXT NOT NULL,
    helped INTEGER NOT NULL,
    PRIMARY KEY (run, position, skill)
);
INSERT INTO "uses" VALUES('20270102-163502-2c543f','origin#0/1.1','design','',0);
INSERT INTO "uses" VALUES('20270102-163502-2c543f','origin#0/2.1','repair','',1);
INSERT INTO "uses" VALUES('20270102-163502-2c543f','origin#0/2.1','repair','reading-mismatches@0d540305',1);
INSERT INTO "uses" VALUES('20270102-163529-3cb169','1.1','design','',1);
INSERT INTO "uses" VALUES('20270102-163529-3cb169','1.1','design','sums@9c95b625',1);
COMMIT;
PRAGMA user_version = 1;
