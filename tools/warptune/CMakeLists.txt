add_executable(warptune
    capture.cpp capturing.cpp
    check.cpp command_line.cpp common_options.cpp db.cpp db_list.cpp
    devices.cpp export.cpp gpu_choice.cpp init.cpp init_draft.cpp interrupt.cpp list.cpp
    lookup_options.cpp main.cpp output_option.cpp progress.cpp query.cpp replay.cpp report.cpp results.cpp results_text.cpp
    summary_json.cpp summary_text.cpp text.cpp tune.cpp tuning.cpp tuning_options.cpp)
target_link_libraries(warptune PRIVATE warptune_cluster warptune_output warptune_report Boost::program_options
                      nlohmann_json::nlohmann_json)
target_link_libraries(warptune PRIVATE warptune_engine)
file(RELATIVE_PATH modules_from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/warptune)
target_compile_definitions(warptune PRIVATE WARPTUNE_MODULES_FROM_COMMAND="${modules_from_command}")
set_target_properties(warptune PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
