add_executable(warptune apply.cpp
    capture.cpp capture_options.cpp check.cpp check_source.cpp command_line.cpp common_options.cpp db.cpp db_list.cpp
    devices.cpp energy_text.cpp export.cpp init.cpp init_draft.cpp interrupt.cpp list.cpp lookup_options.cpp main.cpp
    output_option.cpp program_summary.cpp progress.cpp query.cpp replay.cpp report.cpp results.cpp results_text.cpp
    run.cpp summary_json.cpp summary_text.cpp terminal.cpp text.cpp tune.cpp tune_program.cpp tuning_options.cpp)
target_link_libraries(warptune PRIVATE warptune_engine warptune_output warptune_report Boost::program_options
                      nlohmann_json::nlohmann_json)
set_target_properties(warptune PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
