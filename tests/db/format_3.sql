-- A database of format 3, which every release must open. Never edit it. Its times are made up.
PRAGMA application_id = 1465144654;
PRAGMA user_version = 1;
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE devices (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    arch INTEGER NOT NULL,
    multiprocessors INTEGER NOT NULL,
    replayed INTEGER NOT NULL,
    memory_bytes INTEGER NOT NULL,
    l2_bytes INTEGER NOT NULL,
    UNIQUE (name, arch, multiprocessors, replayed)
);
INSERT INTO devices VALUES(1,'NVIDIA H100',90,132,0,85899345920,52428800);
CREATE TABLE subjects (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    sizes TEXT NOT NULL,
    input TEXT NOT NULL,
    cache TEXT NOT NULL,
    source_hash TEXT NOT NULL,
    call_hash TEXT NOT NULL,
    UNIQUE (name, sizes, input, cache, source_hash, call_hash)
);
INSERT INTO subjects VALUES(1,'gather','{"cols":2048,"levels":256,"rows":1024}','random','cold','s1','c1');
INSERT INTO subjects VALUES(2,'inset','{"cols":2048,"levels":256,"rows":1024}','random','cold','s1','c1');
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    uid TEXT NOT NULL UNIQUE,
    subject INTEGER NOT NULL REFERENCES subjects,
    device INTEGER NOT NULL REFERENCES devices,
    driver INTEGER NOT NULL,
    nvrtc INTEGER NOT NULL,
    power_mode TEXT NOT NULL,
    path TEXT NOT NULL,
    strategy TEXT NOT NULL,
    seed INTEGER NOT NULL,
    version TEXT NOT NULL,
    started_at_ms INTEGER NOT NULL,
    finished_at_ms INTEGER,
    elapsed_s REAL
);
INSERT INTO runs VALUES(1,'e577e971a5dfccc402cc1f025a9a24ae',1,1,13000,13000,'','gather.toml','random',1,'0.1.0',1798193803184,1798193803185,30.0);
INSERT INTO runs VALUES(2,'22222222222222222222222222222222',2,1,13000,13000,'','gather.toml','random',1,'0.1.0',1798193803184,1798193803185,30.0);
CREATE TABLE measurements (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    config TEXT NOT NULL,
    status TEXT NOT NULL,
    detail TEXT NOT NULL,
    time_us REAL,
    time_low_us REAL,
    time_high_us REAL,
    samples INTEGER NOT NULL,
    relaid INTEGER NOT NULL,
    bit_identical INTEGER NOT NULL,
    registers INTEGER NOT NULL,
    shared_bytes INTEGER NOT NULL,
    local_bytes INTEGER NOT NULL,
    code_hash TEXT NOT NULL,
    found_at_s REAL,
    UNIQUE (run, config)
);
INSERT INTO measurements VALUES(1,1,'{"ITEMS":1}','ok','',50.0,50.0,50.0,5,0,0,32,0,0,'',0.0);
INSERT INTO measurements VALUES(2,1,'{"ITEMS":2}','compile_error','why',0.0,0.0,0.0,0,0,0,32,0,0,'',0.0);
INSERT INTO measurements VALUES(3,1,'{"ITEMS":3}','resource_limit','why',0.0,0.0,0.0,0,0,0,32,0,0,'',0.0);
INSERT INTO measurements VALUES(4,1,'{"ITEMS":4}','fault','why',0.0,0.0,0.0,0,0,0,32,0,0,'',0.0);
INSERT INTO measurements VALUES(5,1,'{"ITEMS":5}','timeout','why',0.0,0.0,0.0,0,0,0,32,0,0,'',0.0);
INSERT INTO measurements VALUES(6,1,'{"ITEMS":6}','mismatch','why',0.0,0.0,0.0,0,0,0,32,0,0,'',0.0);
INSERT INTO measurements VALUES(7,1,'{"ITEMS":7}','out_of_bounds','why',0.0,0.0,0.0,0,0,0,32,0,0,'',0.0);
CREATE TABLE winners (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    kind TEXT NOT NULL,
    config TEXT NOT NULL,
    is_original INTEGER NOT NULL,
    time_us REAL,
    time_low_us REAL,
    time_high_us REAL,
    original_us REAL,
    original_low_us REAL,
    original_high_us REAL,
    speedup REAL,
    speedup_low REAL,
    speedup_high REAL,
    bit_identical INTEGER NOT NULL,
    conversion_us REAL,
    moved_bytes REAL,
    copy_gb_per_s REAL,
    plan TEXT NOT NULL,
    source TEXT NOT NULL,
    fill_source TEXT NOT NULL,
    ptx TEXT NOT NULL,
    cubin BLOB NOT NULL,
    PRIMARY KEY (run, kind)
);
INSERT INTO winners VALUES(1,'drop_in','{"FIXED":true,"ITEMS":4}',0,50.0,49.0,51.0,100.0,99.0,101.0,2.0,1.8999999999999999111,2.1000000000000000888,1,NULL,1000000.0,3000.0,'{"arch":90,"call":{"buffers":[{"element":{"align_bytes":4,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"f32"}],"size_bytes":4,"spelling":"float"},"file":"","file_offset_bytes":0,"fills":{"":"uniform(0, levels)"},"name":"image","offset_bytes":0,"parameter":0,"place":"pointer","read_only":false,"same_as":"","shape":["rows","cols"]}],"data_seed":0,"kernel":"lookup","launch":{"block":["32","16","1"],"grid":["ceil_div(cols, 32)","ceil_div(rows, 16)","1"],"shared_bytes":"0"},"parameters":[{"name":"image","type":{"align_bytes":8,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"pointer"}],"size_bytes":8,"spelling":"float*"}},{"name":"cols","type":{"align_bytes":4,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"i32"}],"size_bytes":4,"spelling":"int"}},{"name":"rows","type":{"align_bytes":4,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"i32"}],"size_bytes":4,"spelling":"int"}}],"settings":[{"name":"cols","offset_bytes":0,"parameter":1,"scalar":"i32","value":"cols"},{"name":"rows","offset_bytes":0,"parameter":2,"scalar":"i32","value":"rows"}],"sizes":{"cols":2048,"levels":256,"rows":1024},"tolerance":null},"cubin":"","fill_source":"","layouts":[],"lengths":{"image":"rows * cols"},"needs":"generated_kernel","options":["-DN=4"],"original":{"align_bytes":{},"assumptions":[],"bindings":[{"kind":"forward","parameter":0,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":1,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":2,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"}],"config":{},"distinct_buffers":false,"entry":{"name":"original::lookup","symbol":"_Z8original"},"label":"original","launch":{"block":["blockDim.x","blockDim.y","blockDim.z"],"grid":["gridDim.x","gridDim.y","gridDim.z"],"shared_bytes":"launch.shared_bytes"},"symbols":{}},"ptx":"","reorders_sums":false,"routes":[{"align_bytes":{},"assumptions":["cols == 2048"],"bindings":[{"kind":"forward","parameter":0,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":1,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":2,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"}],"config":{"FIXED":true,"ITEMS":4},"distinct_buffers":false,"entry":{"name":"tuned::lookup","symbol":"_Z8original"},"label":"tuned","launch":{"block":["64","1","1"],"grid":["ceil_div(cols, 64 * 4)","rows","1"],"shared_bytes":"0"},"symbols":{}},{"align_bytes":{},"assumptions":["cols % 2 == 0"],"bindings":[{"kind":"forward","parameter":0,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":1,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":2,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"}],"config":{"FIXED":false,"ITEMS":4},"distinct_buffers":false,"entry":{"name":"tuned::lookup","symbol":"_Z8original"},"label":"general","launch":{"block":["64","1","1"],"grid":["ceil_div(cols, 64 * 4)","rows","1"],"shared_bytes":"0"},"symbols":{}}],"source":""}',replace('// source\n','\n',char(10)),replace('// fills\n','\n',char(10)),replace('.version 8.0\n','\n',char(10)),X'7f454c4600ff');
INSERT INTO winners VALUES(1,'relaid','{"FIXED":true,"ITEMS":4}',0,50.0,49.0,51.0,100.0,99.0,101.0,2.0,1.8999999999999999111,2.1000000000000000888,1,120.0,1000000.0,3000.0,'{"arch":90,"call":{"buffers":[{"element":{"align_bytes":4,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"f32"}],"size_bytes":4,"spelling":"float"},"file":"","file_offset_bytes":0,"fills":{"":"uniform(0, levels)"},"name":"image","offset_bytes":0,"parameter":0,"place":"pointer","read_only":false,"same_as":"","shape":["rows","cols"]}],"data_seed":0,"kernel":"lookup","launch":{"block":["32","16","1"],"grid":["ceil_div(cols, 32)","ceil_div(rows, 16)","1"],"shared_bytes":"0"},"parameters":[{"name":"image","type":{"align_bytes":8,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"pointer"}],"size_bytes":8,"spelling":"float*"}},{"name":"cols","type":{"align_bytes":4,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"i32"}],"size_bytes":4,"spelling":"int"}},{"name":"rows","type":{"align_bytes":4,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"i32"}],"size_bytes":4,"spelling":"int"}}],"settings":[{"name":"cols","offset_bytes":0,"parameter":1,"scalar":"i32","value":"cols"},{"name":"rows","offset_bytes":0,"parameter":2,"scalar":"i32","value":"rows"}],"sizes":{"cols":2048,"levels":256,"rows":1024},"tolerance":null},"cubin":"","fill_source":"","layouts":[{"arguments":["rows"],"buffer":"image","columns":"cols","index_function":"by_column","length":"rows * cols","name":"by_column","rows":"rows","to_plain":{"name":"to_plain","symbol":"_Z8to_plain"},"to_relaid":{"name":"to_relaid","symbol":"_Z9to_relaid"},"unit_bytes":4}],"lengths":{"image":"rows * cols"},"needs":"generated_kernel","options":["-DN=4"],"original":{"align_bytes":{},"assumptions":[],"bindings":[{"kind":"forward","parameter":0,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":1,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":2,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"}],"config":{},"distinct_buffers":false,"entry":{"name":"original::lookup","symbol":"_Z8original"},"label":"original","launch":{"block":["blockDim.x","blockDim.y","blockDim.z"],"grid":["gridDim.x","gridDim.y","gridDim.z"],"shared_bytes":"launch.shared_bytes"},"symbols":{}},"ptx":"","reorders_sums":false,"routes":[{"align_bytes":{"image":512},"assumptions":["cols == 2048"],"bindings":[{"kind":"texture","parameter":0,"scalar":"i32","texture":{"buffer":"image","parts":2,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"computed","parameter":0,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"cols // 2"},{"kind":"forward","parameter":2,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"}],"config":{"FIXED":true,"ITEMS":4},"distinct_buffers":true,"entry":{"name":"tuned::lookup","symbol":"_Z8original"},"label":"tuned","launch":{"block":["64","1","1"],"grid":["ceil_div(cols, 64 * 4)","rows","1"],"shared_bytes":"0"},"symbols":{}}],"source":""}',replace('// source\n','\n',char(10)),replace('// fills\n','\n',char(10)),replace('.version 8.0\n','\n',char(10)),X'7f454c4600ff');
INSERT INTO winners VALUES(2,'drop_in','{"FIXED":true,"ITEMS":4}',0,50.0,49.0,51.0,100.0,99.0,101.0,2.0,1.8999999999999999111,2.1000000000000000888,1,NULL,1000000.0,3000.0,'{"needs":"this winner needs a newer warptune","plan":{"arch":90,"call":{"buffers":[{"element":{"align_bytes":4,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"f32"}],"size_bytes":4,"spelling":"float"},"file":"","file_offset_bytes":0,"fills":{"":"uniform(0, levels)"},"lead_bytes":256,"name":"image","offset_bytes":0,"parameter":0,"place":"pointer","read_only":false,"same_as":"","shape":["rows","cols"]}],"data_seed":0,"kernel":"lookup","launch":{"block":["32","16","1"],"grid":["ceil_div(cols, 32)","ceil_div(rows, 16)","1"],"shared_bytes":"0"},"parameters":[{"name":"image","type":{"align_bytes":8,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"pointer"}],"size_bytes":8,"spelling":"float*"}},{"name":"cols","type":{"align_bytes":4,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"i32"}],"size_bytes":4,"spelling":"int"}},{"name":"rows","type":{"align_bytes":4,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"i32"}],"size_bytes":4,"spelling":"int"}}],"settings":[{"name":"cols","offset_bytes":0,"parameter":1,"scalar":"i32","value":"cols"},{"name":"rows","offset_bytes":0,"parameter":2,"scalar":"i32","value":"rows"}],"sizes":{"cols":2048,"levels":256,"rows":1024},"tolerance":null},"cubin":"","fill_source":"","layouts":[],"lengths":{"image":"rows * cols"},"needs":"generated_kernel","options":["-DN=4"],"original":{"align_bytes":{},"assumptions":[],"bindings":[{"kind":"forward","parameter":0,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":1,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":2,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"}],"config":{},"distinct_buffers":false,"entry":{"name":"original::lookup","symbol":"_Z8original"},"label":"original","launch":{"block":["blockDim.x","blockDim.y","blockDim.z"],"grid":["gridDim.x","gridDim.y","gridDim.z"],"shared_bytes":"launch.shared_bytes"},"symbols":{}},"ptx":"","reorders_sums":false,"routes":[{"align_bytes":{},"assumptions":["cols == 2048"],"bindings":[{"kind":"forward","parameter":0,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":1,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":2,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"}],"config":{"FIXED":true,"ITEMS":4},"distinct_buffers":false,"entry":{"name":"tuned::lookup","symbol":"_Z8original"},"label":"tuned","launch":{"block":["64","1","1"],"grid":["ceil_div(cols, 64 * 4)","rows","1"],"shared_bytes":"0"},"symbols":{}},{"align_bytes":{},"assumptions":["cols % 2 == 0"],"bindings":[{"kind":"forward","parameter":0,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":1,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":2,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"}],"config":{"FIXED":false,"ITEMS":4},"distinct_buffers":false,"entry":{"name":"tuned::lookup","symbol":"_Z8original"},"label":"general","launch":{"block":["64","1","1"],"grid":["ceil_div(cols, 64 * 4)","rows","1"],"shared_bytes":"0"},"symbols":{}}],"source":""}}',replace('// source\n','\n',char(10)),replace('// fills\n','\n',char(10)),replace('.version 8.0\n','\n',char(10)),X'7f454c4600ff');
CREATE TABLE format (number INTEGER NOT NULL);
INSERT INTO format VALUES(3);
CREATE TABLE explanations (
    run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
    explanation TEXT NOT NULL
);
INSERT INTO explanations VALUES(1,'{"findings":[{"kind":"uncoalesced","subject":"image","text":"neighbouring threads are 8192 bytes apart"}],"local_bytes":16,"occupancy":0.5,"registers":24,"traffic":[{"buffer":"image","is_store":false,"requests":65536.0,"sectors_per_request":32.0,"stride_bytes":-8192,"used_share":0.125},{"buffer":"image","is_store":true,"requests":1.0,"sectors_per_request":1.0,"stride_bytes":null,"used_share":1.0}],"waves":7.75}');
CREATE TABLE energy_winners (
    run INTEGER NOT NULL,
    kind TEXT NOT NULL,
    config TEXT NOT NULL,
    is_original INTEGER NOT NULL,
    time_us REAL,
    time_low_us REAL,
    time_high_us REAL,
    original_us REAL,
    original_low_us REAL,
    original_high_us REAL,
    speedup REAL,
    speedup_low REAL,
    speedup_high REAL,
    bit_identical INTEGER NOT NULL,
    conversion_us REAL,
    moved_bytes REAL,
    copy_gb_per_s REAL,
    plan TEXT NOT NULL,
    source TEXT NOT NULL,
    fill_source TEXT NOT NULL,
    ptx TEXT NOT NULL,
    cubin BLOB NOT NULL,
    PRIMARY KEY (run, kind),
    FOREIGN KEY (run, kind) REFERENCES winners ON DELETE CASCADE
);
INSERT INTO energy_winners VALUES(1,'drop_in','{"FIXED":true,"ITEMS":2}',0,50.0,49.0,51.0,100.0,99.0,101.0,2.0,1.8999999999999999111,2.1000000000000000888,1,NULL,1000000.0,3000.0,'{"arch":90,"call":{"buffers":[{"element":{"align_bytes":4,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"f32"}],"size_bytes":4,"spelling":"float"},"file":"","file_offset_bytes":0,"fills":{"":"uniform(0, levels)"},"name":"image","offset_bytes":0,"parameter":0,"place":"pointer","read_only":false,"same_as":"","shape":["rows","cols"]}],"data_seed":0,"kernel":"lookup","launch":{"block":["32","16","1"],"grid":["ceil_div(cols, 32)","ceil_div(rows, 16)","1"],"shared_bytes":"0"},"parameters":[{"name":"image","type":{"align_bytes":8,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"pointer"}],"size_bytes":8,"spelling":"float*"}},{"name":"cols","type":{"align_bytes":4,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"i32"}],"size_bytes":4,"spelling":"int"}},{"name":"rows","type":{"align_bytes":4,"fields":[{"count":1,"offset_bytes":0,"path":"","scalar":"i32"}],"size_bytes":4,"spelling":"int"}}],"settings":[{"name":"cols","offset_bytes":0,"parameter":1,"scalar":"i32","value":"cols"},{"name":"rows","offset_bytes":0,"parameter":2,"scalar":"i32","value":"rows"}],"sizes":{"cols":2048,"levels":256,"rows":1024},"tolerance":null},"cubin":"","fill_source":"","launch_energy":{"gain":{"high":2.1,"low":1.9,"value":2.0},"joules":{"high":0.021,"low":0.019,"value":0.02},"meter":"a meter","original_joules":{"high":0.041,"low":0.039,"value":0.04}},"layouts":[],"lengths":{"image":"rows * cols"},"needs":"generated_kernel","options":["-DN=4"],"original":{"align_bytes":{},"assumptions":[],"bindings":[{"kind":"forward","parameter":0,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":1,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":2,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"}],"config":{},"distinct_buffers":false,"entry":{"name":"original::lookup","symbol":"_Z8original"},"label":"original","launch":{"block":["blockDim.x","blockDim.y","blockDim.z"],"grid":["gridDim.x","gridDim.y","gridDim.z"],"shared_bytes":"launch.shared_bytes"},"symbols":{}},"ptx":"","reorders_sums":false,"routes":[{"align_bytes":{},"assumptions":["cols == 2048"],"bindings":[{"kind":"forward","parameter":0,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":1,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":2,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"}],"config":{"FIXED":true,"ITEMS":2},"distinct_buffers":false,"entry":{"name":"tuned::lookup","symbol":"_Z8original"},"label":"tuned","launch":{"block":["64","1","1"],"grid":["ceil_div(cols, 64 * 4)","rows","1"],"shared_bytes":"0"},"symbols":{}},{"align_bytes":{},"assumptions":["cols % 2 == 0"],"bindings":[{"kind":"forward","parameter":0,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":1,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"},{"kind":"forward","parameter":2,"scalar":"i32","texture":{"buffer":"","parts":1,"shift":27,"texel_bytes":4},"value":"0"}],"config":{"FIXED":false,"ITEMS":2},"distinct_buffers":false,"entry":{"name":"tuned::lookup","symbol":"_Z8original"},"label":"general","launch":{"block":["64","1","1"],"grid":["ceil_div(cols, 64 * 4)","rows","1"],"shared_bytes":"0"},"symbols":{}}],"source":""}',replace('// source\n','\n',char(10)),replace('// fills\n','\n',char(10)),replace('.version 8.1\n','\n',char(10)),X'7f454c4600ff');
CREATE INDEX runs_by_subject ON runs (subject, device);
COMMIT;
