warptune_library(warptune_engine
    SOURCES workers.cpp
    USES warptune_capture warptune_cluster nlohmann_json::nlohmann_json)
