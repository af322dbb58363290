warptune_library(warptune_engine
    SOURCES apply.cpp capture.cpp check.cpp compilers.cpp gpus.cpp preload.cpp program.cpp program_searches.cpp
            program_trial.cpp session_options.cpp tune.cpp validate.cpp workers.cpp
    USES warptune_patch warptune_program warptune_cluster nlohmann_json::nlohmann_json)
file(RELATIVE_PATH modules_from_command ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/warptune)
target_compile_definitions(warptune_engine PRIVATE WARPTUNE_MODULES_FROM_COMMAND="${modules_from_command}")
