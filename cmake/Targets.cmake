# The settings that all of warptune's own targets share.

add_library(warptune_settings INTERFACE)
target_compile_features(warptune_settings INTERFACE cxx_std_20)
target_include_directories(warptune_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(warptune_settings INTERFACE WARPTUNE_VERSION="${PROJECT_VERSION}")
# Designated initialisers that leave fields at their defaults are the house style.
target_compile_options(warptune_settings INTERFACE -Wall -Wextra -Wpedantic -Wshadow
                       -Wno-missing-field-initializers $<$<BOOL:${WARPTUNE_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
    # When optimising, GCC 12 reports overruns that cannot happen, inside std::string and fmt.
    target_compile_options(warptune_settings INTERFACE -Wno-restrict -Wno-stringop-overflow)
endif()
if(WARPTUNE_STATIC)
    target_link_libraries(warptune_settings INTERFACE fmt::fmt-header-only)
else()
    target_link_libraries(warptune_settings INTERFACE fmt::fmt)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)

# Code can tell by the macro WARPTUNE_SANITIZED. A target with the property UNSANITIZED is only linked with them.
if(WARPTUNE_SANITIZE)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow)
    target_compile_options(warptune_settings INTERFACE -fno-sanitize-recover=all
                           $<$<NOT:$<BOOL:$<TARGET_PROPERTY:UNSANITIZED>>>:${sanitizers}>)
    # Hardly optimised, GCC makes these four checks at every member access, and compiles half as long again.
    # ASan still reports a null or wild pointer, and the fuzzer, which Clang builds, keeps them.
    target_compile_options(warptune_settings INTERFACE
                           $<$<CXX_COMPILER_ID:GNU>:-fno-sanitize=null,vptr,alignment,pointer-overflow>)
    target_link_options(warptune_settings INTERFACE ${sanitizers})
    target_compile_definitions(warptune_settings INTERFACE WARPTUNE_SANITIZED)
endif()

if(WARPTUNE_PCH)
    file(CONFIGURE OUTPUT empty.cpp CONTENT "")
    add_library(warptune_headers OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/empty.cpp)
    target_link_libraries(warptune_headers PRIVATE warptune_settings nlohmann_json::nlohmann_json)
    target_precompile_headers(warptune_headers PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <mutex> <set>
                              <span> <thread> <variant> <fmt/format.h> <fmt/ranges.h> <nlohmann/json.hpp>)
    set_target_properties(warptune_headers PROPERTIES UNITY_BUILD OFF POSITION_INDEPENDENT_CODE ON)
endif()

# warptune_library(NAME SOURCES file... [USES target...])
function(warptune_library name)
    cmake_parse_arguments(arg "" "" "SOURCES;USES" ${ARGN})
    add_library(${name} STATIC ${arg_SOURCES})
    target_link_libraries(${name} PUBLIC warptune_settings ${arg_USES})
    set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
    if(WARPTUNE_PCH)
        target_precompile_headers(${name} REUSE_FROM warptune_headers)
    endif()
endfunction()
