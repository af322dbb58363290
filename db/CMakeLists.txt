warptune_library(warptune_db
    SOURCES catalog.cpp check.cpp database_file.cpp detail_text.cpp json.cpp known.cpp merge.cpp program_winners.cpp
            prune.cpp records.cpp rows.cpp schema.cpp shortlist.cpp source_text.cpp sqlite.cpp store.cpp stored_plan.cpp
            origin.cpp stored_paths.cpp succession.cpp
    USES warptune_core)
target_link_libraries(warptune_db PRIVATE SQLite::SQLite3 nlohmann_json::nlohmann_json)

# Launches a stored plan: for the library, and for `run`.
warptune_library(warptune_launcher
    SOURCES library/call_reader.cpp library/gpu.cpp library/loaded_route.cpp library/module.cpp library/router.cpp
            library/scratch.cpp
    USES warptune_db)
target_include_directories(warptune_launcher PUBLIC include)

# What applications link, as warptune::warptune. Shared, so that its C++20 insides stay hidden from them.
add_library(warptune_lookup SHARED library/api.cpp library/loaded_plan.cpp library/lookup.cpp)
add_library(warptune::warptune ALIAS warptune_lookup)
target_include_directories(warptune_lookup PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(warptune_lookup PRIVATE warptune_launcher)
if(WARPTUNE_STATIC)
    # Distributions' libsqlite3.a cannot go into a shared library, so this is linked ahead of it.
    find_library(WARPTUNE_SHARED_SQLITE libsqlite3.so REQUIRED)
    target_link_libraries(warptune_lookup PRIVATE ${WARPTUNE_SHARED_SQLITE})
endif()
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/library/exports.map)
target_link_options(warptune_lookup PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
set_target_properties(warptune_lookup PROPERTIES OUTPUT_NAME warptune EXPORT_NAME warptune LINK_DEPENDS ${exports}
                      VERSION 1.${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} SOVERSION 1)
