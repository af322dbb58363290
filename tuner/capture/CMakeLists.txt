warptune_library(warptune_capture
    SOURCES capture.cpp folder.cpp host_code.cpp joined_source.cpp lambda_types.cpp pieces.cpp problem_text.cpp program.cpp
            request.cpp toml_text.cpp
    USES warptune_explain warptune_output nlohmann_json::nlohmann_json)
