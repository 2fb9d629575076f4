WHOSE = "beside the script"
