warptune_library(warptune_problem
    SOURCES bind.cpp buffer_spec.cpp compiler_options.cpp data_file.cpp node.cpp inputs.cpp load.cpp
            npy_header.cpp npy_type.cpp recorded_csv.cpp recorded_file.cpp recorded_t4.cpp
            problem.cpp t1_arguments.cpp t1_file.cpp t1_json.cpp t1_match.cpp t1_reader.cpp t1_space.cpp
            texture_spec.cpp toml_file.cpp
    USES warptune_files warptune_db warptune_source warptune_strategies)
target_link_libraries(warptune_problem PRIVATE Boost::program_options nlohmann_json::nlohmann_json)
target_include_directories(warptune_problem SYSTEM PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})
