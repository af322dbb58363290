warptune_command_test(explain_test
    SOURCES assembly_test.cpp command_test.cpp findings_test.cpp probe_cubin_test.cpp row_lengths_test.cpp traffic_test.cpp
    USES warptune_explain warptune_cuda_headers)
