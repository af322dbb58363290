# Loaded into other people's programs, so it shows them one symbol and needs only the C and C++ libraries.
find_path(WARPTUNE_CUPTI_INCLUDE_DIR cupti_callbacks.h
          HINTS ${WARPTUNE_CUDA_INCLUDE_DIR} ${WARPTUNE_CUDA_ROOT}/extras/CUPTI/include)
if(NOT WARPTUNE_CUPTI_INCLUDE_DIR)
    message(STATUS "No CUPTI headers: this build cannot capture launches from programs")
    return()
endif()

add_library(warptune_injection MODULE cupti.cpp injection.cpp kernel_times.cpp launch_watcher.cpp snapshot.cpp
            ${PROJECT_SOURCE_DIR}/core/driver.cpp ${PROJECT_SOURCE_DIR}/core/shared_library.cpp)
target_link_libraries(warptune_injection PRIVATE warptune_settings warptune_cuda_headers fmt::fmt-header-only
                      nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
target_include_directories(warptune_injection SYSTEM PRIVATE ${WARPTUNE_CUPTI_INCLUDE_DIR})
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(warptune_injection PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
set_target_properties(warptune_injection PROPERTIES OUTPUT_NAME warptune_capture LINK_DEPENDS ${exports}
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(warptune warptune_injection)
install(TARGETS warptune_injection DESTINATION ${CMAKE_INSTALL_LIBDIR}/warptune)
