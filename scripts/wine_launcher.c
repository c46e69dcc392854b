// A Windows program that compiles one model through OpenVINO's C API: launcher MODEL BLOB [KEY VALUE]...
// intel_compiler.py builds it with MinGW and runs it under Wine.
#define OPENVINO_ENABLE_UNICODE_PATH_SUPPORT
#include <openvino/c/openvino.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

// Skips the exit handlers: OpenVINO's threads are still running.
static void leave(int status) {
    fflush(NULL);
    _Exit(status);
}

static void require(ov_status_e status) {
    if (status == OK) return;
    const char* reason = ov_get_last_err_msg();
    fprintf(stderr, "%s\n", reason ? reason : ov_get_error_info(status));
    leave(1);
}

// Only the model's path can be anything but ASCII.
static char* narrow(const wchar_t* text) {
    const size_t length = wcslen(text);
    char* bytes = calloc(length + 1, 1);
    wcstombs(bytes, text, length);
    return bytes;
}

int wmain(int count, wchar_t** words) {
    ov_core_t* core = NULL;
    require(ov_core_create(&core));
    for (int key = 3; key + 1 < count; key += 2)
        require(ov_core_set_property(core, "NPU", narrow(words[key]), narrow(words[key + 1])));

    // This loads the plugin, which adds the operators that only it knows to those that an IR may hold.
    ov_core_version_list_t versions;
    require(ov_core_get_versions_by_device_name(core, "NPU", &versions));

    ov_model_t* model = NULL;
    require(ov_core_read_model_unicode(core, words[1], L"", &model));

    ov_compiled_model_t* blob = NULL;
    require(ov_core_compile_model(core, model, "NPU", 0, &blob));
    require(ov_compiled_model_export_model(blob, narrow(words[2])));
    leave(0);
}
