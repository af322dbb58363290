warptune_command_test(formats_test
    SOURCES init_test.cpp limits_test.cpp npy_test.cpp recorded_file_test.cpp results_test.cpp t1_test.cpp
            ${PROJECT_SOURCE_DIR}/tools/warptune/results_text.cpp
    USES warptune_problem)
