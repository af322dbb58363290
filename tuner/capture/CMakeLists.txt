# The recorder inside the user's program links this one too.
warptune_library(warptune_capture_protocol SOURCES protocol.cpp USES warptune_core nlohmann_json::nlohmann_json)

warptune_library(warptune_capture
    SOURCES capture.cpp examined_kernel.cpp folder.cpp gpu_turn.cpp host_code.cpp if_killed.cpp joined_source.cpp
            lambda_types.cpp object_arguments.cpp pieces.cpp plain_run.cpp problem_text.cpp program.cpp
            program_times.cpp record.cpp recorded_data.cpp regions.cpp replayer.cpp request.cpp spawn.cpp survey.cpp
            toml_text.cpp
    USES warptune_capture_protocol warptune_explain warptune_output nlohmann_json::nlohmann_json)
target_include_directories(warptune_capture SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
