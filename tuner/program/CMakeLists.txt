warptune_library(warptune_program
    SOURCES binary.cpp candidate.cpp choice.cpp compile_commands.cpp compiled_at_run_time.cpp host_trial.cpp names.cpp
            printed_times.cpp result.cpp source_tree.cpp sources.cpp staleness.cpp stored.cpp timer_trial.cpp
            timers.cpp todays_source.cpp torch_headers.cpp trial.cpp
    USES warptune_capture warptune_session warptune_code_identity nlohmann_json::nlohmann_json)
